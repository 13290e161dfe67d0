import django.contrib.postgres.fields
import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("banks", "0004_alter_operation_kind"),
        ("documents", "0002_submission_revision"),
    ]

    operations = [
        migrations.CreateModel(
            name="Message",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("key", models.TextField()),
                ("subject", models.TextField(null=True)),
                (
                    "role",
                    models.CharField(
                        choices=[("user", "User"), ("assistant", "Assistant"), ("system", "System")], max_length=10
                    ),
                ),
                ("content", models.TextField()),
                (
                    "tags",
                    django.contrib.postgres.fields.ArrayField(base_field=models.TextField(), default=list, size=None),
                ),
                ("operation_id", models.UUIDField(null=True)),
                ("created_at", models.DateTimeField()),
                (
                    "bank",
                    models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, to="banks.bank"),
                ),
            ],
            options={
                "indexes": [
                    models.Index(
                        condition=models.Q(("subject__isnull", False)),
                        fields=["bank", "subject"],
                        name="message_subject",
                    )
                ],
                "constraints": [models.UniqueConstraint(fields=("bank", "key", "created_at"), name="message_order")],
            },
        ),
    ]
