from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("banks", "0001_initial"),
    ]

    operations = [
        migrations.AlterField(
            model_name="operation",
            name="kind",
            field=models.CharField(
                choices=[
                    ("retain", "Retain"),
                    ("file_convert_retain", "Upload"),
                    ("reprocess", "Reprocess"),
                    ("consolidation", "Consolidation"),
                    ("refresh_mental_model", "Mental model refresh"),
                    ("reembed", "Embedding"),
                    ("sample_data", "Sample data"),
                ],
                max_length=30,
            ),
        ),
    ]
