"""Going through a survey item by item. The dock shows what is kept here."""
