"""The key file: upstream's JSON "blob" (Session 2).

blob        what it holds, and writing it
label       the revision and the check that its label records
parse       reading it
spelling    the ways in which its JSON may be spelt
profiles    the settings of a new one, and upstream's named sets of them
generate    making one, at random or from masters
masters     the text file of those masters
"""
