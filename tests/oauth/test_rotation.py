"""A refresh token works until one that was issued for it has been used."""

import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from askgate.auth.audiences import Audience
from askgate.auth.records import Connection, Issued, SignInRef, Token
from askgate_oauth.server import rotation
from askgate_oauth.upstream.grants import GRACE_SECONDS
from tests.oauth.conftest import TOKEN_ENDPOINT, error_of
from tests.support.sign_in import granted

ENDED = (400, "invalid_grant")


@pytest.fixture
def client(site, advance):
    return site.client()


def test_a_window_that_replays_a_token_minutes_later_signs_nobody_out(site, client, advance):
    shared = client.sign_in("ana")
    first = granted(client.refresh(shared))
    advance(8 * 60)
    second = granted(client.refresh(shared))
    assert site.answers(first)
    advance(3600)
    assert site.answers(granted(client.refresh(second)))


@pytest.mark.parametrize("retired", ["parent", "sibling"])
def test_replaying_a_retired_token_ends_only_that_connection(site, client, advance, retired):
    other = site.client()
    parent, others = client.sign_in("ana"), other.sign_in("ana")
    used, sibling = (granted(client.refresh(parent)) for _ in range(2))
    advance(600)
    newest = granted(client.refresh(used))
    replayed = {"parent": parent, "sibling": sibling}[retired]
    advance(GRACE_SECONDS - 10)
    in_grace = granted(client.refresh(replayed))
    advance(11)

    assert error_of(client.refresh(replayed)) == ENDED

    assert not any(map(site.accepts, (newest, in_grace)))
    assert error_of(client.refresh(newest)) == ENDED
    assert site.accepts(granted(other.refresh(others)))


@pytest.mark.parametrize("order", [1, -1], ids=["first again", "in turn"])
def test_two_chains_cannot_live_on_by_refreshing_together(client, advance, order):
    parent = client.sign_in("ana")
    siblings = [granted(client.refresh(parent)) for _ in range(2)]
    advance(3600)
    first, second = [granted(client.refresh(tokens)) for tokens in siblings][::order]
    advance(3600)

    newest = granted(client.refresh(first))

    assert error_of(client.refresh(second)) == error_of(client.refresh(newest)) == ENDED


def test_a_refresh_that_fails_upstream_retires_nothing(site, client, advance):
    parent = client.sign_in("ana")
    child = granted(client.refresh(parent))
    advance(600)
    site.wire.fail(TOKEN_ENDPOINT, 500)
    assert client.refresh(child).status_code == 503
    advance(600)
    assert granted(client.refresh(parent))


def test_siblings_that_are_used_at_the_same_moment_start_one_chain(site, client, advance, aws_wire):
    parent = client.sign_in("ana")
    mine, theirs = (granted(client.refresh(parent)) for _ in range(2))
    site.restart()
    rival, results = site.client(client_id=client.credentials["client_id"]), []
    aws_wire.before(
        lambda seen: b"connection#" in seen.body and b"ConditionExpression" in seen.body,
        lambda: results.append(granted(rival.refresh(theirs))),
    )
    results.append(granted(client.refresh(mine)))
    advance(600)
    assert granted(client.refresh(results[1]))
    advance(600)
    assert error_of(client.refresh(results[0])) == ENDED


def test_tokens_of_the_last_release_work_on_or_stay_spent(site, client, advance):
    spent = client.sign_in("ana")
    live = granted(client.refresh(spent))
    table = site.platform.sign_ins
    spent_token, live_token = (Token.parse(t["refresh_token"], "refresh") for t in (spent, live))
    for key, fields in (
        (live_token.sign_in.connection_key, ("generation", "client", "origin", "resource")),
        (live_token.key, ()),
    ):
        item = table.get(key, dict).value
        table.put(key, {name: item[name] for name in fields}, 3600)
    table.put(spent_token.key, {"used_at": time.time()}, 3600)
    advance(GRACE_SECONDS + 1)

    assert site.answers(live)
    assert granted(client.refresh(live))
    assert error_of(client.refresh(spent)) == ENDED


@given(st.lists(st.tuples(st.integers(0, 3), st.sampled_from([0, 7, 20, 400])), max_size=25))
def test_any_order_of_use_agrees_with_a_model_that_forgets_nothing(uses):
    connection, now = Connection("g", "c", "o", Audience("acumatica")), 1000.0
    tokens = [(Token("refresh", SignInRef("g", "c")), Issued())]
    head, children, retired_at, forked_at = None, {0}, {}, {}
    for back, pause in uses:
        now, number = now + pause, max(0, len(tokens) - 1 - back)
        replay = now - retired_at.get(number, now) > GRACE_SECONDS
        assert rotation.is_replay(connection, *tokens[number], now) == replay
        if replay:
            continue
        if number in children:
            since = forked_at.get(number) or now
            retired_at |= {other: forked_at.get(other) or since for other in children - {number}}
            retired_at[head] = since
            head, children = number, set()
        connection = rotation.after_use(connection, *tokens[number], now)
        children.add(len(tokens))
        forked_at[len(tokens)] = retired_at.get(number)
        issued = Issued(connection.heads[-1].id, rotation.retired_at(connection, *tokens[number]))
        tokens.append((Token("refresh", SignInRef("g", "c")), issued))
