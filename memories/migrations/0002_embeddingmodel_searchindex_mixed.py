from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("memories", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="EmbeddingModel",
            fields=[
                ("key", models.CharField(max_length=16, primary_key=True, serialize=False)),
                ("worker_started_at", models.DateTimeField(null=True)),
                ("worker_seen_at", models.DateTimeField(null=True)),
                ("searched_at", models.DateTimeField(null=True)),
            ],
        ),
        migrations.AddField(
            model_name="searchindex",
            name="mixed",
            field=models.BooleanField(default=False),
        ),
    ]
