"""Keeping secrets and masked content out of everything that is stored, exported, shown or sent."""
