"""`sensepipe.serving`."""

from contextlib import closing
from http.client import HTTPConnection

import pytest

from sensepipe.serving import WebServer


@pytest.mark.parametrize(
    ("options", "words"),
    [({}, "printed in its terminal"), ({"advice": "Ask <me> {now}."}, "Ask &lt;me&gt; {now}.")],
)
def test_a_wrong_token_gets_a_page_that_says_what_to_do(tmp_path, options, words):
    with (
        closing(WebServer("127.0.0.1", 0, "secret", tmp_path, None, **options)) as server,
        closing(HTTPConnection("127.0.0.1", server.port, timeout=30)) as visitor,
    ):
        visitor.request("GET", "/wrong/")
        answer = visitor.getresponse()
        assert (answer.status, answer.headers.get_content_type()) == (403, "text/html")
        assert words in answer.read().decode()
