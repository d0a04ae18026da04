<script lang="ts"></script>

<span aria-hidden="true"></span>

<style>
  span {
    flex: none;
    width: 13px;
    height: 13px;
    border: 1.5px solid;
    border-right-color: transparent;
    border-radius: 50%;
    animation: spin 0.9s steps(12) infinite;
  }

  @keyframes spin {
    to {
      transform: rotate(1turn);
    }
  }
</style>
