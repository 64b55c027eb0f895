"""`hmm report`: finds the installed reports, and builds or checks them."""
