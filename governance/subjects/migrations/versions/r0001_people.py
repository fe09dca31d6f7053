"""Create the tables of decisions, reviews, responses and holds."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def _create(name: str, *columns: sa.Column[Any]) -> None:
    person = sa.Column("model", sa.String(80), primary_key=True), sa.Column("subject", sa.Text, primary_key=True)
    op.create_table(name, *person, *columns)


def upgrade() -> None:
    _create(
        "subject_decisions",
        sa.Column("fingerprint", sa.String(24), primary_key=True),
        sa.Column("decided_at", sa.String(19), nullable=False),
        sa.Column("model_version", sa.Integer, nullable=False),
        sa.Column("score", sa.Double, nullable=False),
        sa.Column("adverse", sa.Boolean, nullable=False),
        sa.Column("inputs", sa.Text, nullable=False),
    )
    _create(
        "subject_reviews",
        sa.Column("fingerprint", sa.String(24), primary_key=True),
        sa.Column("decision", sa.String(24), nullable=False),
        sa.Column("decided_at", sa.String(19), nullable=False),
        sa.Column("reviewed_at", sa.String(19), nullable=False),
        sa.Column("adverse", sa.Boolean, nullable=False),
        sa.Column("note", sa.Text, nullable=False),
    )
    _create(
        "subject_responses",
        sa.Column("reference", sa.String(32), primary_key=True),
        sa.Column("request", sa.String(64), nullable=False),
        sa.Column("issued_at", sa.String(19), nullable=False),
        sa.Column("decided_at", sa.String(19)),
    )
    _create("subject_holds", sa.Column("reason", sa.Text, nullable=False), sa.Column("until", sa.String(10)))
