import uuid

import django.contrib.postgres.fields
import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("banks", "0001_initial"),
        ("memories", "0002_cue_evidence_memory_consolidated_at_and_more"),
    ]

    operations = [
        migrations.CreateModel(
            name="Directive",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ("name", models.TextField()),
                ("content", models.TextField()),
                ("priority", models.IntegerField(default=0)),
                ("is_active", models.BooleanField(default=True)),
                (
                    "tags",
                    django.contrib.postgres.fields.ArrayField(base_field=models.TextField(), default=list, size=None),
                ),
                (
                    "subjects",
                    django.contrib.postgres.fields.ArrayField(base_field=models.TextField(), default=list, size=None),
                ),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("updated_at", models.DateTimeField(auto_now=True)),
                (
                    "bank",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="directives", to="banks.bank"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="MentalModel",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("public_id", models.TextField()),
                ("subject", models.TextField(null=True)),
                ("name", models.TextField()),
                ("source_query", models.TextField()),
                (
                    "terms",
                    django.contrib.postgres.fields.ArrayField(base_field=models.TextField(), default=list, size=None),
                ),
                (
                    "tags",
                    django.contrib.postgres.fields.ArrayField(base_field=models.TextField(), default=list, size=None),
                ),
                ("max_tokens", models.PositiveIntegerField(default=2048)),
                ("trigger", models.JSONField(default=dict)),
                ("next_cron_at", models.DateTimeField(db_index=True, null=True)),
                ("withheld", models.BooleanField(default=False)),
                ("refreshed_at", models.DateTimeField(null=True)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "bank",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="mental_models",
                        to="banks.bank",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Refresh",
            fields=[
                (
                    "operation",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="refresh",
                        serialize=False,
                        to="banks.operation",
                    ),
                ),
                ("automatic", models.BooleanField(default=False)),
                (
                    "model",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="refreshes", to="memories.mentalmodel"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Version",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("content", models.TextField(default="")),
                ("response", models.JSONField(default=dict)),
                (
                    "citations",
                    django.contrib.postgres.fields.ArrayField(base_field=models.UUIDField(), default=list, size=None),
                ),
                ("recipe", models.CharField(default="", max_length=32)),
                ("read_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("last_memory_id", models.BigIntegerField(default=0)),
                ("bank_revision", models.BigIntegerField(default=0)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("replaced_at", models.DateTimeField(null=True)),
                (
                    "model",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="versions", to="memories.mentalmodel"
                    ),
                ),
                ("sources", models.ManyToManyField(related_name="model_versions", to="memories.memory")),
            ],
        ),
        migrations.AddField(
            model_name="mentalmodel",
            name="current",
            field=models.OneToOneField(
                null=True, on_delete=django.db.models.deletion.SET_NULL, related_name="+", to="memories.version"
            ),
        ),
        migrations.AddConstraint(
            model_name="mentalmodel",
            constraint=models.UniqueConstraint(fields=("bank", "public_id"), name="mental_model_id_unique_in_bank"),
        ),
    ]
