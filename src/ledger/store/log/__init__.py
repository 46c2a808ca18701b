"""The log, its tenants and its receipts."""
