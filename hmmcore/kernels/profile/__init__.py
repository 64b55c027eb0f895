"""The recursions over a profile: a row of columns with match, insert and silent delete states."""
