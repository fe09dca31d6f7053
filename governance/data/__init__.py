"""Reading tables, splitting them, and holding them to a contract."""
