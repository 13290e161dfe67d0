import django.contrib.postgres.fields
import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("banks", "0002_apikey_expires_at_apikey_last_used_at_and_more"),
        ("documents", "0001_initial"),
        ("memories", "0005_chart_remove_memory_memory_fingerprint_and_more"),
    ]

    operations = [
        migrations.CreateModel(
            name="FixReport",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("source_key", models.TextField()),
                ("subject", models.TextField(null=True)),
                ("worked", models.BooleanField()),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
            ],
        ),
        migrations.AddField(
            model_name="memory",
            name="attributes",
            field=models.JSONField(default=dict),
        ),
        migrations.AddField(
            model_name="memory",
            name="borrowed_from",
            field=django.contrib.postgres.fields.ArrayField(base_field=models.TextField(), default=list, size=None),
        ),
        migrations.AddField(
            model_name="memory",
            name="confidence",
            field=models.FloatField(null=True),
        ),
        migrations.AddField(
            model_name="memory",
            name="kinds",
            field=django.contrib.postgres.fields.ArrayField(base_field=models.TextField(), default=list, size=None),
        ),
        migrations.AddIndex(
            model_name="memory",
            index=models.Index(
                condition=models.Q(("kinds", []), _negated=True), fields=["bank", "subject"], name="memory_of_a_kind"
            ),
        ),
        migrations.AddField(
            model_name="fixreport",
            name="bank",
            field=models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to="banks.bank"),
        ),
        migrations.AddField(
            model_name="fixreport",
            name="document",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="fix_reports", to="documents.document"
            ),
        ),
    ]
