"""Generated forms, with tasks that give their values in many wordings. They teach which value goes where, and how."""
