import pytest
import requests

from tests.processes import example_pair


@pytest.fixture(scope="module")
def audio(service):
    link = service.api.run("/v1/comparisons", **example_pair())["result"]["links"]["student_audio"]
    return link, requests.get(link).content


@pytest.mark.parametrize(
    ("asked", "part"),
    [
        ("bytes=8-11", slice(8, 12)),
        ("BYTES=-4", slice(-4, None)),
        ("bytes=9-999999999", slice(9, None)),
        ("bytes=-999999999", slice(None)),
    ],
)
def test_a_range_is_cut_to_the_file(audio, asked, part):
    link, whole = audio
    answer, (start, stop, _) = requests.get(link, headers={"Range": asked}), part.indices(len(whole))
    assert (answer.status_code, answer.content) == (206, whole[part])
    assert answer.headers["Content-Range"] == f"bytes {start}-{stop - 1}/{len(whole)}"


@pytest.mark.parametrize(
    "headers",
    [
        {"Range": "items=0-3"},
        {"Range": "bytes=5-2"},
        {"Range": "bytes=-"},
        {"Range": "bytes=0-1,4-5"},
        {"Range": "bytes=0-1", "If-Range": '"x"'},
    ],
)
def test_a_range_that_does_not_apply_gives_the_whole_file(audio, headers):
    answer = requests.get(audio[0], headers=headers)
    assert (answer.status_code, answer.content) == (200, audio[1])


@pytest.mark.parametrize("asked", ["bytes=999999999-", "bytes=-0"])
def test_a_range_outside_the_file_is_told_its_size(audio, asked):
    answer = requests.get(audio[0], headers={"Range": asked})
    assert (answer.status_code, answer.headers["Content-Range"]) == (416, f"bytes */{len(audio[1])}")


@pytest.mark.parametrize(
    ("learner", "named"),
    [
        ('Ana"; x=../y', "Ana_x_y_take_1_student.wav"),
        ("Zoé 김", "Zoe__take_1_student.wav; filename*=UTF-8''Zo%C3%A9_%EA%B9%80_take_1_student.wav"),
    ],
)
def test_a_rows_files_are_named_for_the_student_and_the_recording(api, learner, named):
    pair = example_pair() | {"student": ("take 1.wav", example_pair()["student"].read_bytes())}
    links = api.run("/v1/comparisons", **pair, learner=learner)["result"]["links"]
    assert [
        requests.get(links[link]).headers["Content-Disposition"]
        for link in ("student_audio", "reference_audio")
    ] == [
        f"inline; filename={named}",
        "inline; filename=1_reference.wav",
    ]
