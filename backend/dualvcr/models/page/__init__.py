"""What models read of a page: its elements, their texts, neighbours and menus, and the values that fit a field."""
