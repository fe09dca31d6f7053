"""The card's templates, style sheet and fonts."""
