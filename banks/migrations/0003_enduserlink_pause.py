import uuid

import django.contrib.postgres.fields
import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("banks", "0002_apikey_expires_at_apikey_last_used_at_and_more"),
    ]

    operations = [
        migrations.CreateModel(
            name="EndUserLink",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "role",
                    models.CharField(
                        choices=[("viewer", "Viewer"), ("member", "Member"), ("admin", "Admin"), ("owner", "Owner")],
                        max_length=10,
                    ),
                ),
                (
                    "bank_ids",
                    django.contrib.postgres.fields.ArrayField(base_field=models.TextField(), null=True, size=None),
                ),
                ("bank_prefix", models.TextField(default="")),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("public_id", models.UUIDField(default=uuid.uuid4, unique=True)),
                ("subject", models.TextField(null=True)),
                ("digest", models.CharField(max_length=64)),
                ("app_name", models.TextField(default="")),
                ("return_url", models.TextField(default="")),
                ("expires_at", models.DateTimeField(db_index=True)),
                ("revoked_at", models.DateTimeField(null=True)),
                ("bank", models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to="banks.bank")),
                ("key", models.ForeignKey(null=True, on_delete=django.db.models.deletion.CASCADE, to="banks.apikey")),
                (
                    "member",
                    models.ForeignKey(null=True, on_delete=django.db.models.deletion.CASCADE, to="banks.membership"),
                ),
                ("team", models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to="banks.team")),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Pause",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("key", models.CharField(max_length=32)),
                (
                    "bank",
                    models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, to="banks.bank"),
                ),
            ],
            options={
                "constraints": [models.UniqueConstraint(fields=("bank", "key"), name="one_pause_per_end_user")],
            },
        ),
    ]
