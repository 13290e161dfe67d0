from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("banks", "0004_alter_operation_kind"),
        ("documents", "0002_submission_revision"),
        ("memories", "0008_uncounteduse"),
    ]

    operations = [
        migrations.AddIndex(
            model_name="memory",
            index=models.Index(
                condition=models.Q(("consolidation_failed_at__isnull", False)), fields=["bank"], name="memory_failed"
            ),
        ),
        migrations.AddIndex(
            model_name="memory",
            index=models.Index(fields=["bank", "updated_at"], name="memory_updated"),
        ),
    ]
