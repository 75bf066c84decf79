# How a request went.
uint8 OK=0
uint8 REFUSED=1      # the request is wrong, and would be again
uint8 UNAVAILABLE=2  # a simulator or sensor failed; a reset may mend it
uint8 code
string reason
