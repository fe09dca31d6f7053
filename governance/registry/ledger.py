"""The ledger: a list of what happened, only ever appended to, each entry hashed with the one before."""

from collections.abc import Mapping
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal

import sqlalchemy as sa
from alembic import command
from alembic.config import Config
from alembic.util import CommandError
from sqlalchemy.orm import DeclarativeBase, Mapped, Session, mapped_column

from governance.errors import InputError, SetupError
from governance.records import canonical_json, digest
from governance.workspace import Workspace

Kind = Literal["run.started", "run.failed", "model.registered", "card.issued"]
NO_HASH = "0" * 64


class Base(DeclarativeBase):
    pass


class Entry(Base):
    __tablename__ = "ledger_entries"
    __table_args__ = (sa.UniqueConstraint("model", "card_version", "kind", name="one_entry_per_card_and_kind"),)

    position: Mapped[int] = mapped_column(primary_key=True, autoincrement=False)
    # Text, so that the hashed value survives any database's handling of times and JSON.
    recorded_at: Mapped[str] = mapped_column(sa.String(32))
    kind: Mapped[str] = mapped_column(sa.String(32))
    run: Mapped[str] = mapped_column(sa.String(32))
    model: Mapped[str] = mapped_column(sa.String(80))
    card_version: Mapped[int | None]
    details: Mapped[str] = mapped_column(sa.Text)
    previous_hash: Mapped[str] = mapped_column(sa.String(64))
    hash: Mapped[str] = mapped_column(sa.String(64))

    def content_hash(self) -> str:
        fields = (
            "position",
            "recorded_at",
            "kind",
            "run",
            "model",
            "card_version",
            "details",
            "previous_hash",
        )
        return digest({name: getattr(self, name) for name in fields})


class Ledger:
    def __init__(self, workspace: Workspace) -> None:
        self._lock = workspace.lock("ledger")
        url = sa.URL.create("sqlite", database=str(workspace.ledger))
        self.engine = sa.create_engine(url, poolclass=sa.NullPool)
        config = Config()
        config.set_main_option("script_location", str(Path(__file__).with_name("migrations")).replace("%", "%%"))
        with self._lock, self.engine.begin() as connection:
            config.attributes["connection"] = connection
            try:
                command.upgrade(config, "head")
            except CommandError:
                raise SetupError(
                    f"{workspace.root} was written by a newer release. Upgrade model-governance."
                ) from None

    @classmethod
    def existing(cls, workspace: Workspace) -> "Ledger":
        """For commands that read: a mistyped workspace must not come into being."""
        if not workspace.ledger.is_file():
            raise InputError(f"{workspace.root} is not a workspace. Pass the right one with --workspace.")
        return cls(workspace)

    def append(
        self, kind: Kind, run: str, model: str, details: Mapping[str, object], card_version: int | None = None
    ) -> None:
        with self._lock, Session(self.engine) as session, session.begin():
            last = session.scalars(sa.select(Entry).order_by(Entry.position.desc()).limit(1)).first()
            entry = Entry(
                position=last.position + 1 if last else 1,
                recorded_at=datetime.now(UTC).isoformat(timespec="seconds"),
                kind=kind,
                run=run,
                model=model,
                card_version=card_version,
                details=canonical_json(details).decode(),
                previous_hash=last.hash if last else NO_HASH,
            )
            entry.hash = entry.content_hash()
            session.add(entry)

    def next_card_version(self, model: str) -> int:
        with Session(self.engine) as session:
            return (session.scalar(sa.select(sa.func.max(Entry.card_version)).where(Entry.model == model)) or 0) + 1

    def entries(self, model: str | None = None) -> list[Entry]:
        query = sa.select(Entry).order_by(Entry.position)
        with Session(self.engine) as session:
            return list(session.scalars(query if model is None else query.where(Entry.model == model)))
