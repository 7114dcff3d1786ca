"""Sessions, steps, snapshots and screenshots in an SQL database."""
