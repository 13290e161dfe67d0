import datetime
import uuid

import django.contrib.postgres.fields
import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("banks", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Document",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("public_id", models.TextField()),
                ("subject", models.TextField(null=True)),
                ("text", models.TextField()),
                ("content_hash", models.CharField(max_length=64)),
                (
                    "tags",
                    django.contrib.postgres.fields.ArrayField(base_field=models.TextField(), default=list, size=None),
                ),
                ("metadata", models.JSONField(default=dict)),
                (
                    "erased_keys",
                    django.contrib.postgres.fields.ArrayField(base_field=models.TextField(), default=list, size=None),
                ),
                ("revision", models.PositiveBigIntegerField(default=0)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("updated_at", models.DateTimeField(auto_now=True)),
                (
                    "bank",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="documents",
                        to="banks.bank",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="OriginalFile",
            fields=[
                (
                    "document",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="original",
                        serialize=False,
                        to="documents.document",
                    ),
                ),
                ("name", models.TextField()),
                ("data", models.BinaryField()),
            ],
        ),
        migrations.CreateModel(
            name="Chunk",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ("index", models.PositiveIntegerField()),
                ("item_index", models.PositiveIntegerField()),
                ("source", models.TextField()),
                ("digest", models.CharField(max_length=32)),
                ("subject", models.TextField(null=True)),
                (
                    "tags",
                    django.contrib.postgres.fields.ArrayField(base_field=models.TextField(), default=list, size=None),
                ),
                ("metadata", models.JSONField(default=dict)),
                ("context", models.TextField(default="")),
                ("said_at", models.DateTimeField(null=True)),
                ("utc_offset", models.DurationField(default=datetime.timedelta)),
                ("options", models.JSONField(default=dict)),
                (
                    "extraction",
                    models.CharField(
                        choices=[
                            ("local", "Extracted locally."),
                            ("model", "Extracted by the language model."),
                            ("no_facts", "Where the language model found no facts, the text is kept as it was said."),
                            (
                                "no_model",
                                "The custom instructions were not applied, because no language model is configured.",
                            ),
                        ],
                        default="local",
                        max_length=10,
                    ),
                ),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                (
                    "awaiting",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="unrefined_chunks",
                        to="banks.operation",
                    ),
                ),
                ("bank", models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to="banks.bank")),
                (
                    "document",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="chunks",
                        to="documents.document",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Message",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("key", models.TextField()),
                ("subject", models.TextField(null=True)),
                (
                    "role",
                    models.CharField(
                        choices=[("user", "User"), ("assistant", "Assistant"), ("system", "System")], max_length=10
                    ),
                ),
                ("content", models.TextField()),
                (
                    "tags",
                    django.contrib.postgres.fields.ArrayField(base_field=models.TextField(), default=list, size=None),
                ),
                ("operation_id", models.UUIDField(null=True)),
                ("created_at", models.DateTimeField()),
                (
                    "bank",
                    models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, to="banks.bank"),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Submission",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("document_id", models.TextField()),
                (
                    "mode",
                    models.CharField(
                        choices=[("replace", "Replace"), ("append", "Append"), ("reprocess", "Reprocess")],
                        max_length=10,
                    ),
                ),
                ("limited_to", models.TextField(null=True)),
                ("items", models.JSONField(default=list)),
                ("revision", models.PositiveIntegerField(default=0)),
                ("file_name", models.TextField(default="")),
                ("file_data", models.BinaryField(null=True)),
                ("enhanced", models.BooleanField(default=False)),
                (
                    "transcribed_pages",
                    django.contrib.postgres.fields.ArrayField(base_field=models.TextField(), default=list, size=None),
                ),
                (
                    "bank",
                    models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, to="banks.bank"),
                ),
                (
                    "operation",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="submissions", to="banks.operation"
                    ),
                ),
            ],
        ),
        migrations.AddIndex(
            model_name="document",
            index=models.Index(fields=["bank", "-updated_at"], name="document_newest"),
        ),
        migrations.AddConstraint(
            model_name="document",
            constraint=models.UniqueConstraint(fields=("bank", "public_id"), name="document_id_unique_in_bank"),
        ),
        migrations.AddIndex(
            model_name="chunk",
            index=models.Index(fields=["document", "index"], name="chunk_order"),
        ),
        migrations.AddIndex(
            model_name="message",
            index=models.Index(
                condition=models.Q(("subject__isnull", False)), fields=["bank", "subject"], name="message_subject"
            ),
        ),
        migrations.AddConstraint(
            model_name="message",
            constraint=models.UniqueConstraint(fields=("bank", "key", "created_at"), name="message_order"),
        ),
        migrations.AddIndex(
            model_name="submission",
            index=models.Index(fields=["bank", "document_id", "id"], name="submission_order"),
        ),
    ]
