<script lang="ts">
  import type { Icon, Tone } from "./tones";

  let { label, icon: Glyph, tone = "hide" }: { label: string; icon?: Icon; tone?: Tone } = $props();
</script>

<span data-tone={tone}>
  {#if Glyph}<Glyph size={12} strokeWidth={2.4} />{/if}{label}
</span>

<style>
  span {
    display: inline-flex;
    flex: none;
    align-items: center;
    gap: 4px;
    height: 20px;
    padding: 0 7px;
    border-radius: var(--radius-small);
    background: var(--wash);
    color: var(--tone);
    font-size: var(--text-small);
    font-weight: 500;
    white-space: nowrap;
  }
</style>
