"""The web app, without a browser."""

OWN = {"Origin": "http://localhost"}


def signed_in(app, token):
    client = app.test_client()
    assert client.post("/review/sign-in", data={"token": token}, headers=OWN).status_code == 303
    return client
