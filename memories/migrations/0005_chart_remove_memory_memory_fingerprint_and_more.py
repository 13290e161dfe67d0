import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("banks", "0002_apikey_expires_at_apikey_last_used_at_and_more"),
        ("documents", "0001_initial"),
        ("memories", "0004_memory_consolidation_error"),
    ]

    operations = [
        migrations.CreateModel(
            name="Chart",
            fields=[
                (
                    "bank",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE, primary_key=True, serialize=False, to="banks.bank"
                    ),
                ),
                ("groups", models.JSONField()),
                ("memories", models.BigIntegerField()),
            ],
        ),
        migrations.RemoveIndex(
            model_name="memory",
            name="memory_fingerprint",
        ),
        migrations.AddField(
            model_name="entity",
            name="memory_count",
            field=models.IntegerField(default=0),
        ),
        migrations.AddField(
            model_name="entity",
            name="merged_into",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.SET_NULL, related_name="aliases", to="memories.entity"
            ),
        ),
        migrations.AddField(
            model_name="entity",
            name="merged_through",
            field=models.BigIntegerField(null=True),
        ),
        migrations.AddField(
            model_name="entity",
            name="typed",
            field=models.BooleanField(default=False),
        ),
        migrations.AddIndex(
            model_name="entity",
            index=models.Index(
                condition=models.Q(("memory_count__gt", 0)),
                fields=["bank", "-memory_count", "id"],
                name="entity_commonest",
            ),
        ),
        migrations.AddIndex(
            model_name="memory",
            index=models.Index(fields=["bank", "fingerprint"], name="memory_fingerprint"),
        ),
    ]
