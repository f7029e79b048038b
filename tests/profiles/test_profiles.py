import pytest

from chunkmill.model.errors import OutdatedWorker, SettingsError
from chunkmill.profiles import Router, load_profile
from chunkmill.settings import Settings

SMALL = 'extend = "default"\n[sizes]\nmax_tokens = 256\n'


def written(folder, name, text, **how):
    (folder / name).write_text(text, **how)
    return folder / name


def test_a_profile_extends_a_built_in_one_or_a_file(tmp_path):
    written(tmp_path, "small.toml", SMALL)
    profile = load_profile(
        written(tmp_path, "heir.toml", 'extend = "small.toml"\n[sizes]\nmin_tokens = 64\n')
    )
    assert (profile.name, profile.strategy_name) == ("heir", "structural")
    assert (profile.sizes["min_tokens"], profile.sizes["max_tokens"]) == (64, 256)


def test_the_hash_follows_the_meaning_and_not_the_saving(tmp_path):
    clean = load_profile(written(tmp_path, "p.toml", SMALL)).hash
    saved = written(tmp_path, "p.toml", "# note\n" + SMALL, encoding="utf-8-sig", newline="\r\n")
    assert load_profile(saved).hash == clean
    assert load_profile(saved, max_tokens=300).hash != clean


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            'extend = "default"\n[sizes]\nmax_token = 9',
            "p.toml: sizes.max_token: unknown key; did you mean `max_tokens`?",
        ),
        ('extend = "defualt"', "p.toml: extend: there is no built-in profile `defualt`"),
        ('extends = "default"', "p.toml: extends: unknown key; did you mean `extend`?"),
        ('extend = "default"\nmax_tokens = 300', "max_tokens: unknown key; it belongs under [sizes]"),
        ('extend = "p.toml"', "extends itself"),
        ('strategy = "structual"', "did you mean `structural`?"),
        ("[sizes]\nmax_tokens = 300", "p.toml: give `extend`"),
        ('extend = "default"\nformat_version = 2', "newer release"),
    ],
)
def test_a_wrong_profile_is_refused_with_the_file_the_key_and_the_reason(tmp_path, text, message):
    with pytest.raises(SettingsError) as refusal:
        load_profile(written(tmp_path, "p.toml", text))
    assert message in str(refusal.value)


def test_an_override_that_means_nothing_to_the_profile_is_refused():
    with pytest.raises(SettingsError, match="no max_chunk_size"):
        load_profile("default", max_chunk_size=100)


def test_each_setting_comes_from_the_first_route_that_has_it(tmp_path):
    routes = [
        {"match": "hr/old/**", "encoding": "latin1", "attributes": {"groups": ["archive"]}},
        {"match": "hr/**", "profile": str(written(tmp_path, "small.toml", SMALL))},
        {"match": "**", "attributes": {"groups": ["all"], "site": "x"}},
    ]
    router = Router(Settings(routes=routes))
    old = router.choose("hr/old/a.md")
    assert (old.profile.name, old.encoding) == ("small", "iso8859-1")
    assert old.attributes == {"groups": ["archive"], "site": "x"}
    assert router.choose("a.md").profile.name == "default"
    assert router.describe()[1::2] == ["hr/** -> small", "everything else -> default"]


def test_one_profile_for_all_keeps_the_routes_attributes():
    routes = [{"match": "*", "profile": "gone.toml", "attributes": {"site": "x"}}]
    choice = Router(Settings(routes=routes), only="reader").choose("a.md")
    assert (choice.profile.name, choice.attributes) == ("reader", {"site": "x"})


def test_exclude_beats_include():
    router = Router(Settings(include=["*.md"], exclude=["drafts/**"]))
    assert [router.admits(path) for path in ("a/b.md", "a/b.txt", "drafts/b.md")] == [True, False, False]


def test_a_worker_without_a_runs_profile_is_outdated():
    with pytest.raises(OutdatedWorker, match="`mine`"):
        Router(Settings()).named("mine", "structural")
