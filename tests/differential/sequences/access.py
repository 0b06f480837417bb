"""Users and quotas, and what a broker without security says to ACL and SASL requests."""

from harness.access import EVERY_ACL, Acl, Kind, Op, quota_change, scram_user

from ..conversation import Conversation
from ..sequence import sequence

_NAMED, _ANY = 0, 2


@sequence()
def acls_are_off(talk: Conversation) -> None:
    talk.ask("list", "DescribeAcls", **EVERY_ACL)
    talk.ask("add", "CreateAcls", creations=[Acl(Op.READ, Kind.TOPIC, "orders")._asdict()])
    talk.ask("remove", "DeleteAcls", filters=[EVERY_ACL])


@sequence()
def sasl_is_off(talk: Conversation) -> None:
    talk.ask("handshake", "SaslHandshake", mechanism="PLAIN")
    talk.ask("token", "SaslAuthenticate", auth_bytes=b"\0alice\0secret")


@sequence()
def users(talk: Conversation) -> None:
    alice, api = talk.name("alice"), "AlterUserScramCredentials"
    credential = scram_user(alice)
    deletion = {"name": alice, "mechanism": credential["mechanism"]}

    def describe(label: str, times: int = 1) -> None:
        talk.ask(label, "DescribeUserScramCredentials", users=[{"name": alice}] * times)

    describe("unknown")
    talk.ask("deletes an unknown one", api, deletions=[deletion])
    talk.ask("too few iterations", api, upsertions=[credential | {"iterations": 1}])
    talk.ask("unknown mechanism", api, upsertions=[credential | {"mechanism": 9}])
    talk.ask("no name", api, upsertions=[credential | {"name": ""}])
    talk.ask("twice", api, upsertions=[credential] * 2)
    talk.ask("creates", api, upsertions=[credential])
    describe("created")
    describe("named twice", times=2)
    talk.ask("deletes", api, deletions=[deletion])
    describe("deleted")


@sequence()
def quotas(talk: Conversation) -> None:
    alice = {"user": talk.name("alice")}
    named = {"entity_type": "user", "match_type": _NAMED, "match": alice["user"]}

    def alter(label: str, entity: dict, validate_only: bool = False, **rates: float | None) -> None:
        entries = [quota_change(entity, **rates)]
        talk.ask(label, "AlterClientQuotas", entries=entries, validate_only=validate_only)

    def describe(label: str, *components: dict, strict: bool = False) -> None:
        talk.ask(label, "DescribeClientQuotas", components=list(components), strict=strict)

    alter("rehearses", alice, validate_only=True, producer_byte_rate=1000)
    alter("negative", alice, producer_byte_rate=-1)
    alter("a fraction", alice, producer_byte_rate=1.5)
    alter("unknown key", alice, other_rate=1)
    alter("unknown type", {"team": "a"}, producer_byte_rate=1)
    describe("none yet", named)
    alter("sets", alice, producer_byte_rate=1000, consumer_byte_rate=2000)
    alter("sets for its clients", alice | {"client-id": None}, producer_byte_rate=3000)
    describe("with further parts", named)
    describe("strictly", named, strict=True)
    describe("any client", named, {"entity_type": "client-id", "match_type": _ANY, "match": None})
    describe("a type twice", named, named)
    describe("of an unknown type", named | {"entity_type": "team"})
    alter("removes one", alice, producer_byte_rate=None)
    describe("one is left", named, strict=True)
