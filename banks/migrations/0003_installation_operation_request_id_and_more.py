import django.utils.timezone
from django.db import migrations, models

import banks.tracing


class Migration(migrations.Migration):
    dependencies = [
        ("banks", "0002_alter_operation_kind"),
    ]

    operations = [
        migrations.CreateModel(
            name="Installation",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("secret_fingerprint", models.CharField(max_length=64)),
            ],
        ),
        migrations.AddField(
            model_name="operation",
            name="request_id",
            field=models.TextField(default=banks.tracing.current_request_id),
        ),
        migrations.AlterField(
            model_name="modelcall",
            name="created_at",
            field=models.DateTimeField(db_index=True, default=django.utils.timezone.now),
        ),
        migrations.AlterField(
            model_name="operation",
            name="finished_at",
            field=models.DateTimeField(db_index=True, null=True),
        ),
    ]
