import django.contrib.postgres.fields
import django.contrib.postgres.indexes
import django.db.models.deletion
import django.utils.timezone
import pgvector.django.halfvec
import uuid
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("banks", "0001_initial"),
        ("documents", "0001_initial"),
    ]

    operations = [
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
            name="Entity",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("public_id", models.UUIDField(default=uuid.uuid4, unique=True)),
                ("name", models.TextField()),
                ("kind", models.CharField(max_length=40)),
                ("key", models.TextField()),
                ("first_word", models.TextField()),
                ("speaks", models.BooleanField(default=False)),
                (
                    "bank",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="entities",
                        to="banks.bank",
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
        migrations.AddIndex(
            model_name="entity",
            index=models.Index(fields=["bank", "key"], name="entity_key"),
        ),
        migrations.AddIndex(
            model_name="entity",
            index=models.Index(fields=["bank", "first_word"], name="entity_first_word"),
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
            index=models.Index(fields=["fingerprint"], name="memory_fingerprint"),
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
    ]
