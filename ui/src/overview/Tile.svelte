<!-- A headline figure, which opens what it counts. It takes a colour only when that says something. -->
<script lang="ts">
  import Text from "../components/Text.svelte";
  import type { Icon, Tone } from "../components/tones";

  type Props = { label: string; figure?: number; text: string; icon: Icon; tone?: Tone; onclick: () => void };

  let { label, figure, text, icon: Glyph, tone, onclick }: Props = $props();
</script>

<button data-tone={tone} title={text} {onclick}>
  <span class="label one-line">{label}</span>
  <span class="glyph"><Glyph size={14} strokeWidth={2.2} /></span>
  <strong class="figures">{figure?.toLocaleString() ?? "–"}</strong>
  <span class="text faint small one-line"><Text {text} /></span>
</button>

<style>
  button {
    display: grid;
    grid-template-columns: 1fr auto;
    align-items: center;
    padding: 10px 10px 11px 14px;
    border: 1px solid var(--line);
    border-radius: var(--radius-large);
  }

  button:hover {
    background: var(--hover);
  }

  .label {
    color: var(--ink-soft);
    font-weight: 500;
  }

  .glyph {
    display: grid;
    width: 24px;
    height: 24px;
    border-radius: var(--radius);
    background: var(--wash, var(--hover));
    color: var(--tone, var(--ink-faint));
    place-items: center;
  }

  strong,
  .text {
    grid-column: 1 / -1;
  }

  strong {
    font-size: 24px;
    letter-spacing: -0.02em;
    line-height: 30px;
  }
</style>
