import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("memories", "0006_fixreport_memory_attributes_memory_borrowed_from_and_more"),
    ]

    operations = [
        migrations.AddField(
            model_name="recallrun",
            name="counted",
            field=models.BooleanField(default=False),
        ),
        migrations.CreateModel(
            name="Usage",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("times", models.PositiveBigIntegerField()),
                ("last_at", models.DateTimeField()),
                (
                    "memory",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE, related_name="usage", to="memories.memory"
                    ),
                ),
            ],
        ),
    ]
