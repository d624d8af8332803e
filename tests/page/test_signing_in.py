from contextlib import closing

import pytest
from playwright.sync_api import expect

from intona_cli.key_commands import sign_in_link
from intona_shared.settings import Settings
from intona_shared.store.database import Database
from intona_shared.store.keys import list_keys, revoke_key
from tests.page.tab import MODEL
from tests.processes import Api, wait_for


@pytest.fixture
def database(service):
    with closing(Database(Settings(data=service.data))) as opened:
        yield opened


def test_a_link_signs_in_one_browser_and_leaves_no_token_behind(new_tab, api, database, service):
    link = sign_in_link(database, api.url, api.owner)
    token = link.partition("=")[2]
    first, second = new_tab(api, signed_in=False), new_tab(api, signed_in=False)
    first.page.goto(link)
    first.is_titled("Try a pair")
    history = first.page.context.new_cdp_session(first.page).send("Page.getNavigationHistory")
    assert not [entry for entry in history["entries"] if token in entry["url"]]
    assert token not in service.output()

    first.expects_refusals = second.expects_refusals = True
    with first.page.expect_response("**/sign-in") as refusal:
        first.page.goto(link)
    assert refusal.value.status == 401
    first.sees(f"This browser is still signed in as {api.owner}")
    first.press(f"Continue as {api.owner}")
    first.link("Jobs").click()
    first.sees("No jobs yet")

    second.page.goto(link)
    second.sees("has been used or has expired")


def test_a_wrong_key_is_named_and_the_right_one_opens_the_address_asked_for(new_tab, api):
    tab = new_tab(api, signed_in=False)
    tab.expects_refusals = True
    tab.open("/sets")
    for key, message in [("wrong", "key is wrong"), (" ", "Paste your key"), ("열쇠", "key is wrong")]:
        tab.page.get_by_label("API key").fill(key)
        tab.page.keyboard.press("Enter")
        tab.is_alerted(message)
    tab.page.get_by_label("API key").fill(f" {api.key} ")
    tab.page.keyboard.press("Enter")
    tab.sees("No reference sets yet")


def test_signing_out_forgets_the_key_and_the_files_in_every_tab(tab):
    tab.open("/try")
    tab.choose("Choose a file for the model", MODEL)
    tab.sees("1.wav")
    other = tab.page.context.new_page()
    other.goto(f"{tab.api.url}/#/jobs")
    expect(other.get_by_text("No jobs yet")).to_be_visible()
    tab.press("Sign out")
    expect(other.get_by_label("API key")).to_be_visible()
    assert tab.page.evaluate("localStorage.length") == 0
    tab.page.reload()
    tab.page.get_by_label("API key").fill(tab.api.key)
    tab.press("Sign in")
    tab.sees("Drop the recording to imitate")


def test_a_revoked_key_leads_back_to_signing_in(tab, database):
    tab.expects_refusals = True
    tab.open("/try")
    tab.is_titled("Try a pair")
    (record,) = [key for key in list_keys(database) if key.owner == tab.api.owner]
    revoke_key(database, record.id)
    tab.link("Jobs").click()
    tab.is_titled("Sign in")
    tab.sees("expired or was revoked")


def held_key(tab):
    return Api(tab.api.url, tab.page.evaluate("localStorage.getItem('intona-key:/')"))


def test_drafts_are_their_owners_and_a_links_key_ends_with_its_use(new_tab, api, new_owner, database):
    tab, other = new_tab(api, signed_in=False), new_owner()
    tab.page.goto(sign_in_link(database, api.url, api.owner))
    tab.sees(f"Signed in as {api.owner}")
    first_key = held_key(tab)
    tab.choose("Choose a file for the model", MODEL)
    tab.waits_for_draft(MODEL.name)

    tab.page.goto(sign_in_link(database, api.url, other.owner))
    tab.sees(f"Signed in as {other.owner}")
    tab.sees("Drop the recording to imitate")
    wait_for(lambda: first_key.get("/v1/me").status_code == 401)

    tab.page.goto(sign_in_link(database, api.url, api.owner))
    tab.sees(MODEL.name)
    last_key = held_key(tab)
    assert last_key.get("/v1/me").ok
    tab.press("Sign out")
    wait_for(lambda: last_key.get("/v1/me").status_code == 401)


def test_an_expired_key_loses_no_draft(tab, database):
    tab.expects_refusals = True
    tab.open("/try")
    tab.choose("Choose a file for the model", MODEL)
    (record,) = [key for key in list_keys(database) if key.owner == tab.api.owner]
    revoke_key(database, record.id)
    tab.link("Jobs").click()
    tab.is_titled("Sign in")
    tab.page.goto(sign_in_link(database, tab.api.url, tab.api.owner))
    tab.sees(MODEL.name)
