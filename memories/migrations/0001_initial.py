import uuid

import django.contrib.postgres.fields
import django.contrib.postgres.indexes
import django.db.models.deletion
import django.utils.timezone
import pgvector.django.halfvec
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("banks", "0001_initial"),
        ("documents", "0001_initial"),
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
        migrations.CreateModel(
            name="SearchIndex",
            fields=[
                (
                    "bank",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE, primary_key=True, serialize=False, to="banks.bank"
                    ),
                ),
                ("memories", models.BigIntegerField(default=0)),
                ("terms", models.BigIntegerField(default=0)),
                ("revision", models.BigIntegerField(default=0)),
                ("complete_under", models.CharField(max_length=16)),
                ("approximate_under", models.CharField(default="", max_length=16)),
            ],
        ),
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
            name="Entity",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("public_id", models.UUIDField(default=uuid.uuid4, unique=True)),
                ("name", models.TextField()),
                ("kind", models.CharField(max_length=40)),
                ("key", models.TextField()),
                ("first_word", models.TextField()),
                ("speaks", models.BooleanField(default=False)),
                ("merged_through", models.BigIntegerField(null=True)),
                ("typed", models.BooleanField(default=False)),
                ("memory_count", models.IntegerField(default=0)),
                (
                    "bank",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="entities",
                        to="banks.bank",
                    ),
                ),
                (
                    "merged_into",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="aliases",
                        to="memories.entity",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="FixReport",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("source_key", models.TextField()),
                ("subject", models.TextField(null=True)),
                ("worked", models.BooleanField()),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("bank", models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to="banks.bank")),
                (
                    "document",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="fix_reports", to="documents.document"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Memory",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("public_id", models.UUIDField(default=uuid.uuid4, unique=True)),
                ("subject", models.TextField(null=True)),
                (
                    "type",
                    models.CharField(
                        choices=[("world", "World"), ("experience", "Experience"), ("observation", "Observation")],
                        default="world",
                        max_length=12,
                    ),
                ),
                ("text", models.TextField()),
                ("speaker", models.TextField(default="")),
                ("context", models.TextField(default="")),
                ("metadata", models.JSONField(default=dict)),
                (
                    "tags",
                    django.contrib.postgres.fields.ArrayField(base_field=models.TextField(), default=list, size=None),
                ),
                (
                    "label_tags",
                    django.contrib.postgres.fields.ArrayField(base_field=models.TextField(), default=list, size=None),
                ),
                ("mentioned_at", models.DateTimeField(null=True)),
                ("occurred_start", models.DateTimeField(null=True)),
                ("occurred_end", models.DateTimeField(null=True)),
                (
                    "caused_by",
                    django.contrib.postgres.fields.ArrayField(
                        base_field=models.BigIntegerField(), default=list, size=None
                    ),
                ),
                (
                    "kinds",
                    django.contrib.postgres.fields.ArrayField(base_field=models.TextField(), default=list, size=None),
                ),
                ("attributes", models.JSONField(default=dict)),
                ("confidence", models.FloatField(null=True)),
                (
                    "borrowed_from",
                    django.contrib.postgres.fields.ArrayField(base_field=models.TextField(), default=list, size=None),
                ),
                (
                    "source_keys",
                    django.contrib.postgres.fields.ArrayField(base_field=models.TextField(), default=list, size=None),
                ),
                ("source_spans", models.JSONField(default=list)),
                ("episode", models.BigIntegerField(null=True)),
                ("position", models.IntegerField(null=True)),
                ("fingerprint", models.BigIntegerField()),
                ("tokens", models.IntegerField()),
                ("term_count", models.IntegerField()),
                ("question_share", models.FloatField()),
                ("consolidated_at", models.DateTimeField(null=True)),
                ("consolidation_failed_at", models.DateTimeField(null=True)),
                ("consolidation_error", models.TextField(null=True)),
                ("proof_count", models.IntegerField(default=1)),
                ("retired_at", models.DateTimeField(null=True)),
                ("retired_reason", models.TextField(null=True)),
                ("edited_at", models.DateTimeField(null=True)),
                ("history", models.JSONField(default=list)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("updated_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "bank",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="memories",
                        to="banks.bank",
                    ),
                ),
                (
                    "chunk",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="memories",
                        to="documents.chunk",
                    ),
                ),
                (
                    "document",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="memories",
                        to="documents.document",
                    ),
                ),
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
                ("superseded_by", models.BigIntegerField(null=True)),
                ("echo", models.BooleanField(default=False)),
                (
                    "fact",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="bears_on",
                        to="memories.memory",
                    ),
                ),
                (
                    "observation",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="evidence", to="memories.memory"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Embedding",
            fields=[
                (
                    "pk",
                    models.CompositePrimaryKey(
                        "memory", "model", blank=True, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("model", models.CharField(max_length=16)),
                ("bank_id", models.BigIntegerField()),
                ("vector", pgvector.django.halfvec.HalfVectorField()),
                (
                    "memory",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="embeddings",
                        to="memories.memory",
                    ),
                ),
            ],
        ),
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
                (
                    "observation",
                    models.ForeignKey(
                        db_constraint=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="cues",
                        to="memories.memory",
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
            name="Mention",
            fields=[
                (
                    "pk",
                    models.CompositePrimaryKey(
                        "memory", "entity", blank=True, editable=False, primary_key=True, serialize=False
                    ),
                ),
                (
                    "entity",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="mentions",
                        to="memories.entity",
                    ),
                ),
                (
                    "memory",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="mentions",
                        to="memories.memory",
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="memory",
            name="entities",
            field=models.ManyToManyField(through="memories.Mention", to="memories.entity"),
        ),
        migrations.CreateModel(
            name="Posting",
            fields=[
                (
                    "pk",
                    models.CompositePrimaryKey(
                        "memory", "term", blank=True, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("term", models.TextField(db_collation="C")),
                ("bank_id", models.BigIntegerField()),
                ("frequency", models.IntegerField()),
                ("length", models.IntegerField()),
                (
                    "memory",
                    models.ForeignKey(
                        db_index=False, on_delete=django.db.models.deletion.CASCADE, to="memories.memory"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="RecallRun",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ("subject", models.TextField(null=True)),
                ("caller", models.TextField()),
                ("request", models.JSONField()),
                ("report", models.JSONField()),
                ("returned", models.IntegerField()),
                ("milliseconds", models.FloatField()),
                ("bank_revision", models.BigIntegerField()),
                ("counted", models.BooleanField(default=False)),
                ("created_at", models.DateTimeField(db_index=True, default=django.utils.timezone.now)),
                (
                    "bank",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="recall_runs",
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
            name="UncountedUse",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("memory_ids", django.contrib.postgres.fields.ArrayField(base_field=models.UUIDField(), size=None)),
                ("at", models.DateTimeField(default=django.utils.timezone.now)),
                ("bank", models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to="banks.bank")),
            ],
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
        migrations.AddIndex(
            model_name="entity",
            index=models.Index(fields=["bank", "key"], name="entity_key"),
        ),
        migrations.AddIndex(
            model_name="entity",
            index=models.Index(fields=["bank", "first_word"], name="entity_first_word"),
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
            model_name="embedding",
            index=models.Index(fields=["bank_id", "model"], name="embedding_bank"),
        ),
        migrations.AddIndex(
            model_name="mention",
            index=models.Index(fields=["entity", "memory"], name="mention_by_entity"),
        ),
        migrations.AddIndex(
            model_name="memory",
            index=models.Index(
                models.F("bank"),
                models.OrderBy(models.F("mentioned_at"), descending=True, nulls_last=True),
                models.OrderBy(models.F("id"), descending=True),
                name="memory_newest",
            ),
        ),
        migrations.AddIndex(
            model_name="memory",
            index=models.Index(
                condition=models.Q(("subject__isnull", False)), fields=["bank", "subject"], name="memory_subject"
            ),
        ),
        migrations.AddIndex(
            model_name="memory",
            index=models.Index(
                condition=models.Q(("occurred_end__isnull", False)),
                fields=["bank", "occurred_end"],
                name="memory_dated",
            ),
        ),
        migrations.AddIndex(
            model_name="memory",
            index=models.Index(
                condition=models.Q(("episode__isnull", False)), fields=["episode", "position"], name="memory_turn"
            ),
        ),
        migrations.AddIndex(
            model_name="memory",
            index=models.Index(
                condition=models.Q(("retired_at__isnull", False)), fields=["bank"], name="memory_retired"
            ),
        ),
        migrations.AddIndex(
            model_name="memory",
            index=models.Index(
                condition=models.Q(("speaker", ""), _negated=True), fields=["bank", "speaker"], name="memory_speaker"
            ),
        ),
        migrations.AddIndex(
            model_name="memory",
            index=models.Index(condition=models.Q(("retired_at", None)), fields=["bank", "type"], name="memory_type"),
        ),
        migrations.AddIndex(
            model_name="memory",
            index=models.Index(
                condition=models.Q(("consolidated_at", None), ("retired_at", None)),
                fields=["bank", "id"],
                name="memory_unconsolidated",
            ),
        ),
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
        migrations.AddIndex(
            model_name="memory",
            index=models.Index(fields=["bank", "fingerprint"], name="memory_fingerprint"),
        ),
        migrations.AddIndex(
            model_name="memory",
            index=models.Index(
                condition=models.Q(("kinds", []), _negated=True), fields=["bank", "subject"], name="memory_of_a_kind"
            ),
        ),
        migrations.AddIndex(
            model_name="memory",
            index=django.contrib.postgres.indexes.GinIndex(fields=["tags"], name="memory_tags"),
        ),
        migrations.AddIndex(
            model_name="posting",
            index=models.Index(
                fields=["bank_id", "term"], include=("memory", "frequency", "length"), name="posting_term"
            ),
        ),
        migrations.AddIndex(
            model_name="recallrun",
            index=models.Index(fields=["bank", "-created_at"], name="recall_run_newest"),
        ),
        migrations.AddConstraint(
            model_name="mentalmodel",
            constraint=models.UniqueConstraint(fields=("bank", "public_id"), name="mental_model_id_unique_in_bank"),
        ),
    ]
