"""A team's members, its task list, its progress and its agreement."""
