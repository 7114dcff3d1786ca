"""Using the web app, with a browser or without."""

OWN = {"Origin": "http://localhost"}


def signed_in(app, token):
    client = app.test_client()
    assert client.post("/review/sign-in", data={"token": token}, headers=OWN).status_code == 303
    return client


def press(page, key):
    """Press a key that leads to another page. A page's text can be read before its shortcuts work."""
    page.wait_for_load_state()
    with page.expect_navigation():
        page.keyboard.press(key)
