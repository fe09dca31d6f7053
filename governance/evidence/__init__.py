"""The evidence: the one document that an audit yields, and of which the card is a view."""
