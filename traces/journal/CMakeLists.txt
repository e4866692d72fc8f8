heddle_part(journal)
