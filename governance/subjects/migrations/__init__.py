"""Alembic migrations of the tables that hold people."""
