import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("banks", "0001_initial"),
        ("documents", "0001_initial"),
        ("memories", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Cue",
            fields=[
                (
                    "pk",
                    models.CompositePrimaryKey(
                        "key", "fact_id", blank=True, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("key", models.BigIntegerField()),
                ("fact_id", models.BigIntegerField()),
            ],
        ),
        migrations.CreateModel(
            name="Evidence",
            fields=[
                (
                    "pk",
                    models.CompositePrimaryKey(
                        "fact", "observation", blank=True, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("fact", models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name="bears_on", to="memories.memory")),
                ("observation", models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name="evidence", to="memories.memory")),
                ("superseded_by", models.BigIntegerField(null=True)),
                ("echo", models.BooleanField(default=False)),
            ],
        ),
        migrations.AddField(
            model_name="memory",
            name="consolidated_at",
            field=models.DateTimeField(null=True),
        ),
        migrations.AddField(
            model_name="memory",
            name="consolidation_failed_at",
            field=models.DateTimeField(null=True),
        ),
        migrations.AddField(
            model_name="memory",
            name="proof_count",
            field=models.IntegerField(default=1),
        ),
        migrations.AddIndex(
            model_name="memory",
            index=models.Index(
                condition=models.Q(("consolidated_at", None), ("retired_at", None)),
                fields=["bank", "id"],
                name="memory_unconsolidated",
            ),
        ),
        migrations.AddField(
            model_name="cue",
            name="observation",
            field=models.ForeignKey(
                db_constraint=False,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="cues",
                to="memories.memory",
            ),
        ),
    ]
