"""This machine's settings: `settings.toml` in the home, overridden by `CONTROLPLANE_*` variables.

Importing this costs twenty interpreter starts, so nothing that a hook needs may import it.
"""

from __future__ import annotations

import os
from pathlib import Path

from pydantic import Field, SecretStr, ValidationError
from pydantic_settings import BaseSettings, PydanticBaseSettingsSource, SettingsConfigDict

from controlplane.core.errors import ControlplaneError
from controlplane.core.files import read_toml
from controlplane.core.home import Home


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="CONTROLPLANE_", env_ignore_empty=True)

    postgres_bin: Path | None = Field(None, description="A folder of Postgres programs to use, with pgvector")
    shfmt: Path | None = Field(None, description="An existing `shfmt` to use")
    conda_channel: str = Field("conda-forge", description="Where Postgres and shfmt are downloaded from")
    idle_minutes: float = Field(30, gt=0, description="The worker leaves after this long without a hook")
    embeddings: bool = Field(True, description="Load the embedding model; without it, search is lexical")
    embedding_folder: Path | None = Field(None, description="A local copy of the project's embedding model")
    extraction_url: str | None = Field(None, description="An OpenAI-compatible endpoint to extract memories")
    extraction_model: str = Field("llama3.2", description="The model to ask at that endpoint")
    extraction_key: SecretStr | None = Field(None, description="Its API key, if it needs one")
    vault_file_mb: float = Field(100, ge=0, description="The largest sacred file that the vault copies")
    vault_total_mb: float = Field(2000, ge=0, description="The most that the vault holds")
    vault_days: float = Field(14, gt=0, description="How long incidents and replaced copies are kept")
    snapshot_file_mb: float = Field(50, ge=0, description="The largest file that a snapshot holds")
    snapshot_ignored_mb: float = Field(10, ge=0, description="The same for a file that git ignores")
    snapshot_copy_mb: float = Field(
        250, ge=0, description="The most that is copied before one call destroys it"
    )
    snapshot_total_mb: float = Field(
        2000, ge=0, description="The most that snapshots hold; 0 switches them off"
    )
    snapshot_days: float = Field(14, gt=0, description="For how many days of use a turn can be rewound")
    vault_no_access: bool = Field(False, description="Copy `no-access` files too")

    @classmethod
    def settings_customise_sources(
        cls,
        settings_cls: type[BaseSettings],
        init_settings: PydanticBaseSettingsSource,
        env_settings: PydanticBaseSettingsSource,
        dotenv_settings: PydanticBaseSettingsSource,
        file_secret_settings: PydanticBaseSettingsSource,
    ) -> tuple[PydanticBaseSettingsSource, ...]:
        return env_settings, init_settings


def load(home: Home) -> Settings:
    """An error's first line names each setting that is wrong, and where it was given."""
    given = read_toml(home.settings) if os.path.exists(home.settings) else {}
    wrong = {name: "there is no such setting" for name in given if name not in Settings.model_fields}
    try:
        loaded = Settings(**{name: value for name, value in given.items() if name not in wrong})
    except ValidationError as error:
        wrong |= {str(each["loc"][0]): each["msg"] for each in error.errors()}
    if not wrong:
        return loaded
    variables = {name.upper() for name, value in os.environ.items() if value}
    causes = []
    for name, cause in wrong.items():
        variable = f"CONTROLPLANE_{name.upper()}"
        overridden = variable in variables and name in Settings.model_fields
        causes.append(
            f"Setting `{name}` in {f'the variable {variable}' if overridden else home.settings}: {cause}."
        )
    raise ControlplaneError(f"{' '.join(causes)}\nCorrect it there, or take it out.")
