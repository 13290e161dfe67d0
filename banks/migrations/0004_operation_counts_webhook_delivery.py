import uuid

import django.contrib.postgres.fields
import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("banks", "0003_installation_operation_request_id_and_more"),
    ]

    operations = [
        migrations.AddField(
            model_name="operation",
            name="counts",
            field=models.JSONField(default=dict),
        ),
        migrations.CreateModel(
            name="Webhook",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ("url", models.TextField()),
                ("secret", models.TextField(null=True)),
                ("event_types", django.contrib.postgres.fields.ArrayField(base_field=models.TextField(), size=None)),
                ("enabled", models.BooleanField(default=True)),
                ("method", models.CharField(max_length=4)),
                ("timeout_seconds", models.PositiveSmallIntegerField()),
                ("headers", models.JSONField(default=dict)),
                ("params", models.JSONField(default=dict)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("updated_at", models.DateTimeField(auto_now=True)),
                (
                    "bank",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="webhooks", to="banks.bank"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Delivery",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ("event_id", models.UUIDField()),
                (
                    "event_type",
                    models.CharField(
                        choices=[
                            ("retain.completed", "A document was stored"),
                            ("consolidation.completed", "A consolidation ended"),
                            ("webhook.test", "A test from the dashboard"),
                        ],
                        max_length=40,
                    ),
                ),
                ("operation_id", models.UUIDField()),
                ("succeeded", models.BooleanField(default=True)),
                ("data", models.JSONField(default=dict)),
                ("document_pk", models.BigIntegerField(null=True)),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("pending", "Pending"),
                            ("processing", "Processing"),
                            ("completed", "Completed"),
                            ("failed", "Failed"),
                        ],
                        default="pending",
                        max_length=12,
                    ),
                ),
                ("attempts", models.PositiveSmallIntegerField(default=0)),
                ("due_at", models.DateTimeField(null=True)),
                ("last_attempt_at", models.DateTimeField(null=True)),
                ("last_response_status", models.PositiveSmallIntegerField(null=True)),
                ("last_error", models.TextField(null=True)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("updated_at", models.DateTimeField(db_index=True, default=django.utils.timezone.now)),
                (
                    "webhook",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="deliveries",
                        to="banks.webhook",
                    ),
                ),
            ],
            options={
                "indexes": [
                    models.Index(fields=["webhook", "-created_at"], name="delivery_newest"),
                    models.Index(
                        condition=models.Q(("due_at__isnull", False)),
                        fields=["webhook", "due_at"],
                        name="delivery_open",
                    ),
                ],
            },
        ),
    ]
