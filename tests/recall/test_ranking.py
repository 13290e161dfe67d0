def test_the_relevant_memory_ranks_first(bank):
    bank.retain("Marta keeps bees on her roof.", "Oskar plays the cello.", "Invoices are stored in Postgres.")
    assert bank.recalled("Who makes honey?")[0] == "Marta keeps bees on her roof."
