// The made-up project that the simulated editor has open.

/** @typedef {{ Type: "Log" | "Warning" | "Error", Message: string, StackTrace: string }} Log */
/** @typedef {ReturnType<typeof createProject>} Project */

/**
 * @param {string} path
 * @param {string[]} components
 */
function gameObject(path, components = [], { tag = "Untagged", layer = 0, isActive = true } = {}) {
  const name = path.slice(path.lastIndexOf("/") + 1);
  return { name, path, isActive, tag, layer, components: ["Transform", ...components] };
}

export function createProject() {
  return {
    /** Each parent comes before its children. */
    scene: [
      gameObject("Main Camera", ["Camera", "AudioListener"], { tag: "MainCamera" }),
      gameObject("Sun", ["Light"]),
      gameObject("Player", ["Rigidbody", "PlayerController"], { tag: "Player" }),
      gameObject("Player/Lantern", ["Light"]),
      gameObject("Enemies"),
      gameObject("Enemies/スライム", ["Rigidbody", "Patrol"], { layer: 8 }),
      gameObject("Enemies/Boss", ["Rigidbody"], { layer: 8, isActive: false }),
    ],
    /** @type {Log[]} */
    logs: [
      { Type: "Log", Message: "Harbour loaded", StackTrace: "Level.Start ()" },
      { Type: "Warning", Message: "スライム has no route 🐌", StackTrace: "Patrol.Awake ()" },
      { Type: "Error", Message: "NullReferenceException", StackTrace: "PlayerController.Jump ()" },
    ],
    assets: [
      { Path: "Assets/Scenes/Harbour.unity", Type: "SceneAsset" },
      { Path: "Assets/Prefabs/Player.prefab", Type: "GameObject" },
      { Path: "Assets/Scripts/PlayerController.cs", Type: "MonoScript" },
      { Path: "Assets/Scripts/Patrol.cs", Type: "MonoScript" },
    ],
    tests: [
      { name: "PlayerTests.Walks", mode: "EditMode", assembly: "Game.Tests", passes: true },
      { name: "PlayerTests.Jumps", mode: "EditMode", assembly: "Game.Tests", passes: false },
      { name: "LevelTests.Loads", mode: "PlayMode", assembly: "Game.PlayTests", passes: true },
    ],
  };
}

/** @type {Record<string, (project: Project) => unknown>} */
export const MENU = {
  "GameObject/Create Empty": ({ scene }) => scene.push(gameObject("GameObject")),
  "GameObject/3D Object/Cube": ({ scene }) => scene.push(gameObject("Cube", ["BoxCollider"])),
  "File/Save": ({ logs }) => logs.push({ Type: "Log", Message: "Saved Harbour", StackTrace: "" }),
};

export const PROVIDERS = [
  { Id: "scene", DisplayName: "Hierarchy", IsActive: true, Priority: 50 },
  { Id: "asset", DisplayName: "Project", IsActive: true, Priority: 25 },
  { Id: "packages", DisplayName: "Packages", IsActive: false, Priority: 90 },
];
