"""The app as a part of a spec: its processes are services, and its set-up runs inside the project's."""

from truepass.repo.app_settings import App, AppProcess
from truepass.specs.records import Service, Spec
from truepass.verify.sides.preparation import Preparation

_READY_SECONDS = 120.0
"""A dev server may compile for a long time before its first answer."""


def with_services(spec: Spec, app: App) -> Spec:
    """Return the spec with the app's processes after its own services, on which the app may depend."""
    return spec._replace(services={**spec.services, **{each.name: _service(each) for each in app.processes}})


def spec_of(app: App | None) -> Spec:
    """Return a spec with no scenes, for a check that only needs the app to be up."""
    empty = Spec(title="", scenes=())
    return with_services(empty, app) if app else empty


def with_app(usual: Preparation, app: App | None) -> Preparation:
    if not app:
        return usual
    inner = usual.around(app.setup, app.teardown, app.env)
    return inner._replace(app=app, env_file=(*usual.env_file, *app.env_file), offline=(*usual.offline, *app.offline))


def _service(process: AppProcess) -> Service:
    return Service(
        line=0,
        name=process.name,
        start=process.start,
        ready=process.ready or None,
        build=process.build,
        stop=process.stop,
        timeout=process.timeout or _READY_SECONDS,
    )
