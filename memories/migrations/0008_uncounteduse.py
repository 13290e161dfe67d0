import django.contrib.postgres.fields
import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("banks", "0003_enduserlink_pause"),
        ("memories", "0007_recallrun_counted_usage"),
    ]

    operations = [
        migrations.CreateModel(
            name="UncountedUse",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("memory_ids", django.contrib.postgres.fields.ArrayField(base_field=models.UUIDField(), size=None)),
                ("at", models.DateTimeField(default=django.utils.timezone.now)),
                ("bank", models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to="banks.bank")),
            ],
        ),
    ]
