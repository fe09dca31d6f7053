"""Keys, identities and PAdES signatures."""
