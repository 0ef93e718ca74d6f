"""Settings, from the environment and then from ./.env."""

import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, TypeAdapter, ValidationError

from provider_mcp.core.env_file import read_env_file
from provider_mcp.core.errors import Refusal, explain

MIB = 1024 * 1024
GOOGLE_KEY, KLIPY_KEY = "GOOGLE_PLACES_API_KEY", "KLIPY_API_KEY"
PROJECT_VARIABLE = "NEURAL_LABS_PROJECT"
# httpx reads these from the environment itself.
NETWORK_VARIABLES = "HTTPS_PROXY", "NO_PROXY", "SSL_CERT_FILE"
_SLUG = re.compile(r"[a-z0-9](?:[a-z0-9-]{0,61}[a-z0-9])?", re.IGNORECASE | re.ASCII)


def is_slug(name: str) -> bool:
    return bool(_SLUG.fullmatch(name))


def _default_state_dir() -> Path:
    return Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local/state") / "neural-labs-tools"


def _plain_key(value: str) -> str:
    if not re.fullmatch(r"[!-~]+", value) or re.search("[\"']", value):
        raise ValueError("holds a space, a quote or a character that no key has; paste it again")
    return value


def _existing_folder(path: Path) -> Path:
    """The user chose this folder, so it may be reached through a symlink."""
    if not os.path.isdir(path) or not path.resolve().name:
        raise ValueError(f"(or --project) must name a project's folder, and {path} is none")
    return path.resolve()


_KEYS = TypeAdapter(dict[str, Annotated[str, AfterValidator(_plain_key)]])
AbsolutePath = Annotated[Path, AfterValidator(lambda path: Path(os.path.abspath(os.path.expanduser(path))))]
OnlyProject = Annotated[AbsolutePath, AfterValidator(_existing_folder)]
Port = Annotated[int, Field(ge=1, le=65535)]
LogLevel = Annotated[Literal["debug", "info", "warning", "error"], BeforeValidator(str.lower)]


class Settings(BaseModel):
    model_config = ConfigDict(frozen=True)

    keys: dict[str, str] = Field(repr=False)  # Those that are set, by variable.
    projects_root: AbsolutePath = Field(Path("/home/node/workspace/projects"), alias="NEURAL_LABS_PROJECTS_ROOT")
    project: OnlyProject | None = Field(None, alias=PROJECT_VARIABLE)  # It takes the place of the projects root.
    state_dir: AbsolutePath = Field(default_factory=_default_state_dir, alias="NEURAL_LABS_STATE_DIR")
    mcp_port: Port = Field(8792, alias="NEURAL_LABS_WORKSPACE_MCP_PORT")
    status_port: Port = Field(18790, alias="NEURAL_LABS_WORKSPACE_STATUS_PORT")
    proxy_ip: str | None = Field(None, alias="NEURAL_LABS_WORKSPACE_PROXY_IP")
    google_daily_calls: int = Field(500, ge=0, le=10**9, alias="NEURAL_LABS_GOOGLE_DAILY_CALLS")
    max_photo_bytes: int = Field(10 * MIB, gt=0, alias="NEURAL_LABS_MAX_PHOTO_BYTES")
    max_video_bytes: int = Field(25 * MIB, gt=0, alias="NEURAL_LABS_MAX_VIDEO_BYTES")
    log_level: LogLevel | None = Field(None, alias="NEURAL_LABS_LOG_LEVEL")

    def project_path(self, slug: str | None) -> Path:
        if self.project:
            if slug and slug.strip() != self.project.name.strip():
                raise Refusal(f"The only project here is {self.project}. Leave project_slug out.")
            return self.project
        if not slug:
            raise Refusal("Name a project: give its folder's name in the projects root, or --project FOLDER.")
        if not is_slug(slug):
            raise Refusal("project_slug must be a project's folder name: up to 63 letters, digits and inner hyphens.")
        return self.projects_root / slug

    @classmethod
    def of(cls, variables: Mapping[str, object], key_variables: Sequence[str]) -> Self:
        """`key_variables` come from the list of providers, which this package lies below."""
        keys = {name: str(key) for name in key_variables if (key := variables.get(name))}
        try:
            _KEYS.validate_python(keys)
            return cls.model_validate({**variables, "keys": keys})
        except ValidationError as error:
            raise Refusal(f"{explain(error)}. Correct it in the environment or in .env.") from None


def settings_in_file(key_variables: Sequence[str]) -> dict[str, str]:
    return read_env_file([*key_variables, *(field.alias for field in Settings.model_fields.values() if field.alias)])


def load_settings(key_variables: Sequence[str]) -> Settings:
    from_file = settings_in_file(key_variables)
    for name in NETWORK_VARIABLES:
        if from_file.get(name) and not os.environ.get(name):
            os.environ[name] = from_file[name].strip()
    values = {name: value.strip() for name, value in {**from_file, **os.environ}.items() if value.strip()}
    return Settings.of(values, key_variables)
