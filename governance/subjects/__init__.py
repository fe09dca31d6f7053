"""Single people: their decisions, the reasons for them, what would change them, and their erasure."""
