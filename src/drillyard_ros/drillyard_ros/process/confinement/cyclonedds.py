"""Keeps a Cyclone DDS participant on this host, where ordinary participants still see it.

One that is bound to loopback cannot talk with those on a network interface. So ours keeps the usual interface,
uses no multicast, and announces itself to the usual ports on this host only. It listens on an odd port:
a robot that names this host as its peer tries only the even ones.
"""

# The RTPS standard's discovery port is FIRST_PORT + DOMAIN_GAIN * domain + PARTICIPANT_GAIN * participant.
FIRST_PORT = 7410
DOMAIN_GAIN = 250
PARTICIPANT_GAIN = 2
ORDINARY_PARTICIPANTS = 60
OWN_PARTICIPANTS = 59
OWN_PORT_OFFSET = 131  # from the domain's base; beyond the ordinary participants' ports

_CONFIGURATION = """<CycloneDDS><Domain>
<General><AllowMulticast>false</AllowMulticast></General>
<Discovery>
<SPDPInterval>250ms</SPDPInterval>
<ParticipantIndex>auto</ParticipantIndex>
<MaxAutoParticipantIndex>{last_index}</MaxAutoParticipantIndex>
<Ports><UnicastMetaOffset>{offset}</UnicastMetaOffset><UnicastDataOffset>{offset}</UnicastDataOffset></Ports>
<Peers><Peer address="127.0.0.1"/>{ordinary_peers}</Peers>
</Discovery>
</Domain></CycloneDDS>"""


def configuration(domain: int) -> str:
    """The value of CYCLONEDDS_URI for this ROS domain."""
    first = FIRST_PORT + DOMAIN_GAIN * domain
    ports = range(first, first + PARTICIPANT_GAIN * ORDINARY_PARTICIPANTS, PARTICIPANT_GAIN)
    return _CONFIGURATION.format(
        last_index=OWN_PARTICIPANTS - 1,
        offset=OWN_PORT_OFFSET,
        ordinary_peers="".join(f'<Peer address="127.0.0.1:{port}"/>' for port in ports),
    )
