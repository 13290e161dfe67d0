from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("memories", "0003_directive_mentalmodel_refresh_version_and_more"),
    ]

    operations = [
        migrations.AddField(
            model_name="memory",
            name="consolidation_error",
            field=models.TextField(null=True),
        ),
    ]
